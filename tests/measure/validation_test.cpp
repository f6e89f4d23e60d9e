#include "support/faulty_sum.h"
#include "support/validated.h"

namespace vkb::test {
namespace {

class ValidationLayer : public Validated {
 protected:
  ValidationLayer() { validate(); }

  static void expect_clean(const Arguments& command) {
    const Finished finished = vkbench(command);
    EXPECT_EQ(finished.exit_code, 0) << finished;
    EXPECT_THAT(objections(finished), IsEmpty()) << finished;
  }
};

TEST_F(ValidationLayer, FindsNothingInARun) {
  expect_clean({"run", "--case", "GATED_LINEAR_ATTN(head_count=1,head_size=32,n_seq_tokens=130)", "--budget", "4"});
}

TEST_F(ValidationLayer, FindsNothingInAColdRunInPlace) {
  expect_clean({"run", "--case", "SOFT_MAX(ne=[8192,8,1,1],inplace=1)", "--budget", "3", "--cache", "cold"});
}

}  // namespace
}  // namespace vkb::test
