#include "base/disk_cache.h"

#include "base/parallel.h"
#include "support/faulty_sum.h"
#include "support/sandbox.h"

namespace vkb::test {
namespace {

using DiskCaching = Sandbox;

TEST_F(DiskCaching, ADamagedOrMisplacedEntryIsAMiss) {
  const DiskCache cache(path("cache"));
  cache.put("key", "content");
  ASSERT_EQ(cache.get("key"), "content");
  const std::string entry = read_file(path("cache/key"));
  write("cache/other", entry);
  EXPECT_EQ(cache.get("other"), std::nullopt);
  for (const std::string& damaged : {std::string(), entry.substr(0, entry.size() - 1), entry + "x", "x" + entry}) {
    write("cache/key", damaged);
    EXPECT_EQ(cache.get("key"), std::nullopt);
  }
}

TEST_F(DiskCaching, AReaderNeverSeesHalfOfAnEntry) {
  const DiskCache cache(path("cache"));
  const std::string content(100'000, 'x');
  cache.put("key", content);
  const auto write_then_read = [&](size_t) {
    cache.put("key", content);
    EXPECT_TRUE(cache.get("key") == content);
  };
  parallel_for(100, write_then_read, 4);
}

TEST_F(DiskCaching, ACommandMendsDamagedCaches) {
  set_variable("VKBENCH_CACHE", path("cache"));
  const Arguments verify = Arguments{"verify"} + faulty_sum();
  ASSERT_EQ(vkbench(verify).exit_code, 0);
  std::map<std::filesystem::path, std::string> damaged;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path("cache"))) {
    if (entry.is_regular_file()) damaged[entry.path()] = read_file(entry.path());
  }
  ASSERT_THAT(damaged, Not(IsEmpty()));
  for (auto& [file, content] : damaged) {
    content[content.size() / 2] ^= 0x55;
    write_file(file, content);
  }

  const Finished again = vkbench(verify);
  EXPECT_EQ(again.exit_code, 0) << again;
  for (const auto& [file, content] : damaged) EXPECT_FALSE(read_file(file) == content) << file;
}

TEST_F(DiskCaching, ACommandWorksWhereNoCacheCanBeWritten) {
  set_variable("VKBENCH_CACHE", write("file", "") + "/cache");
  const Finished verify = vkbench(Arguments{"verify"} + faulty_sum());
  EXPECT_EQ(verify.exit_code, 0) << verify;
}

}  // namespace
}  // namespace vkb::test
