#include <xnnpack.h>

#include "xnnpack/operators.h"

namespace adapter {

const Library& library() {
    static const Library library{
        .name = "xnnpack",
        .version = "",  // It has no releases, and no function that names its commit.
        .initialize = [] { require(xnn_initialize(nullptr) == xnn_status_success, "XNNPACK cannot use this CPU"); },
        .implementations = {
            {"conv2d", "convolution", xnnpack::convolution},
            {"matmul", "fully_connected", xnnpack::fully_connected},
            {"pool2d", "global_average_pooling", xnnpack::global_average_pooling},
            {"pool2d", "pooling", xnnpack::pooling},
            {"binary", "binary", xnnpack::binary},
            {"activation", "unary", xnnpack::activation},
            {"softmax", "softmax", xnnpack::softmax},
            {"reduce", "global_average_pooling", xnnpack::mean},
            {"concat", "copy", xnnpack::concat},
        }};
    return library;
}

}  // namespace adapter
