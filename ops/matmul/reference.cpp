#include "ops/spec/reference.h"

#include "ops/matmul/matmul.h"

namespace aclbench::matmul {

void reference(const ReferenceJob& job) {
    const Geometry g = geometry(job.problem);
    MatrixProducts products{.matrices = g.batch, .rows = g.m, .columns = g.n, .terms = g.k};
    products.left = [&](int64_t matrix) { return job.values[0].data() + matrix * g.m * g.k; };
    products.left_row_step = g.transpose_a ? 1 : g.k;
    products.left_term_step = g.transpose_a ? g.m : 1;
    products.right = [&](Panel& panel) {
        const double* b = job.values[1].data() + panel.matrix * g.k * g.n;
        const int64_t term_step = g.transpose_b ? 1 : g.n;
        const int64_t column_step = g.transpose_b ? g.k : 1;
        for (int64_t term = 0; term < panel.terms; ++term) {
            for (int64_t column = 0; column < panel.columns; ++column) {
                panel.values[term][column] =
                    b[(panel.first_term + term) * term_step + (panel.first_column + column) * column_step];
            }
        }
    };
    if (g.has_bias) {
        products.bias = [&](int64_t /*matrix*/) { return job.values[2].data(); };
        products.bias_column_step = 1;
    }
    multiply(products, job);
}

}  // namespace aclbench::matmul
