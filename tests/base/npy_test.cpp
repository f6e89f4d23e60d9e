#include "base/npy.h"

#include "support/sandbox.h"

namespace vkb::test {
namespace {

using Npy = Sandbox;

std::string npy_bytes(const std::string& descr, const std::string& fortran, const std::string& shape, size_t bytes,
                      char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}}}\n", descr, fortran, shape);
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + version + '\0' + length + header + std::string(bytes, 'x');
}

TEST_F(Npy, ReadsBackWhatItWrote) {
  write_npy(path("a.npy"), {"int32", {2, 3}, "abcdefghijklmnopqrstuvwx"});
  const NpyArray array = read_npy(path("a.npy"));
  EXPECT_EQ(array.dtype, "int32");
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_EQ(array.data, "abcdefghijklmnopqrstuvwx");
}

TEST_F(Npy, WritesATupleAndAlignsTheData) {
  write_npy(path("a.npy"), {"uint8", {3}, "abc"});
  const std::string file = read_file(path("a.npy"));
  EXPECT_THAT(file, HasSubstr("'descr': '|u1', 'fortran_order': False, 'shape': (3, )"));
  EXPECT_EQ((file.find("\nabc") + 1) % 64, 0);
}

TEST_F(Npy, ReadsScalarsAndTheSecondVersion) {
  EXPECT_THAT(read_npy(write("a.npy", npy_bytes("<f4", "False", "()", 4))).shape, IsEmpty());
  EXPECT_THAT(read_npy(write("b.npy", npy_bytes("<f2", "False", "(5,)", 10, 2))).shape, ElementsAre(5));
}

TEST_F(Npy, NamesTheFileAndItsFault) {
  for (const BadInput& bad :
       std::vector<BadInput>{{"", "not a .npy file"},
                             {"1.0, 2.0, 3.0, 4.0", "not a .npy file"},
                             {npy_bytes("<f4", "False", "(2,)", 8).substr(0, 30), "ends inside its header"},
                             {npy_bytes(">f4", "False", "(2,)", 8), "'>f4' is not supported"},
                             {npy_bytes("<f4", "True", "(2, 2)", 16), "Fortran order"},
                             {npy_bytes("<f4", "False", "(-2,)", 8), "is not valid"},
                             {npy_bytes("<f4", "False", "(3,)", 8), "promises 12 bytes of data, and it holds 8"},
                             {npy_bytes("<f4", "False", "(4294967296, 4294967296)", 0), "promises"}}) {
    EXPECT_THAT(refusal([&] { read_npy(write("bad.npy", bad.text)); }),
                AllOf(HasSubstr("bad.npy"), HasSubstr(bad.complaint)));
  }
}

}  // namespace
}  // namespace vkb::test
