#include "session/remarks.h"

namespace aclbench {
namespace {

const char* wording_of(Remark remark) {
    switch (remark) {
        case Remark::passes_alone:
            return "passes alone in a fresh process, so it depends on earlier cases or on chance";
        case Remark::passes_each_set_alone:
            return "each set of data passes in a process of its own, so earlier data outlives its kernel";
        case Remark::not_rerun:
            return "not rerun by itself, since earlier failures like it also failed that way";
        case Remark::passes_if_padded_before_configure:
            return "passes with padding_applied: before_configure, so strides or offsets are kept from configure";
        case Remark::passes_without_padding:
            return "passes with padding: none";
        case Remark::fails_without_padding:
            return "fails with padding: none too";
        case Remark::index_may_overflow:
            return "a tensor spans over 2 GiB, so look for an index that overflows 32 bits";
        case Remark::passed_until_release:
            return "the case had passed until then";
        case Remark::simulated_more_simply:
            return "checked without Oclgrind's search for uninitialised values, which crashes on it";
        case Remark::fails_only_sometimes:
            return "it does not fail this way every time";
    }
    return "";
}

}  // namespace

void add_remark(Verdict& verdict, Remark remark) {
    verdict.detail += verdict.detail.empty() ? "" : "; ";
    verdict.detail += wording_of(remark);
}

}  // namespace aclbench
