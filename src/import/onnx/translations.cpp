#include "import/onnx/step.h"

namespace aclbench {

// Adds the operators of import/onnx/NAME.cpp.
#define ACLBENCH_GROUP(NAME)                   \
    extern Translations NAME##_translations(); \
    table.merge(NAME##_translations())

Translations all_translations() {
    Translations table;
    // Values and shapes.
    ACLBENCH_GROUP(constants);
    ACLBENCH_GROUP(views);
    // Products.
    ACLBENCH_GROUP(products);
    ACLBENCH_GROUP(integer_products);
    ACLBENCH_GROUP(einsum);
    ACLBENCH_GROUP(runtime_operators);

    // Elementwise, quantizing and folding.
    ACLBENCH_GROUP(elementwise);
    ACLBENCH_GROUP(quantizing);
    ACLBENCH_GROUP(reductions);

    // Movement and windows.
    ACLBENCH_GROUP(movement);
    ACLBENCH_GROUP(indexing);
    ACLBENCH_GROUP(pooling);
    ACLBENCH_GROUP(upsampling);

    // Norms and attention.
    ACLBENCH_GROUP(norms);
    ACLBENCH_GROUP(attention);

    return table;
}

const Translations& onnx_translations() {
    static const Translations table = all_translations();
    return table;
}

}  // namespace aclbench
