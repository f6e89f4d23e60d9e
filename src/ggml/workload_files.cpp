#include "ggml/workload_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "ggml/formats.h"
#include "ggml/lines.h"

namespace vkb {
namespace {

constexpr size_t kFirstBytes = size_t{1} << 16;
constexpr size_t kMaxBytes = size_t{256} << 20;
constexpr int64_t kMaxParts = 99'999;

constexpr std::string_view kFormats =
    "--workload reads a list of cases, test-backend-ops's console, CSV or SQL output or its --test-file, a log of "
    "GGML_VK_PERF_LOGGER, or a GGUF model";

// The start of a file, which grows when asked to.
class FileStart {
 public:
  explicit FileStart(const std::string& name) : name_(name), file_(name, std::ios::binary) {
    std::error_code ignored;
    // It words the cause.
    if (!file_ || std::filesystem::is_directory(name, ignored)) read_file(name);
    read_more();
  }

  std::string_view bytes() const { return bytes_; }

  // False at the end of the file.
  bool read_more() {
    if (file_.peek() == std::ifstream::traits_type::eof()) {
      if (file_.bad()) throw input_error("cannot read {} to its end", name_);
      return false;
    }
    const size_t held = bytes_.size();
    if (held >= kMaxBytes) {
      throw input_error("{}: a text, or a model's header, is limited to {}", name_, format_bytes(kMaxBytes));
    }
    bytes_.resize(std::max(kFirstBytes, held * 2));
    file_.read(&bytes_[held], static_cast<std::streamsize>(bytes_.size() - held));
    bytes_.resize(held + static_cast<size_t>(file_.gcount()));
    return true;
  }

  // A text may start with the same four letters, but the version after them has zero bytes.
  bool is_model() const { return bytes().starts_with(kGgufMagic) && (is_binary() || bytes_.size() < 8); }
  bool is_binary() const { return holds(bytes().substr(0, kFirstBytes), std::string_view("\0\0\0", 3)); }

  GgufHeader model_header() {
    do {
      if (auto header = read_gguf_header(bytes_, name_)) return std::move(*header);
    } while (read_more());
    throw input_error("{} ends after {} bytes, before its tensor table does", name_, bytes_.size());
  }

 private:
  std::string name_;
  std::ifstream file_;
  std::string bytes_;
};

// The files of a model, which is in several if its name ends as "-00001-of-00003.gguf" does.
std::vector<std::string> parts_of(const GgufHeader& header, const std::string& name) {
  const int64_t count = header.integer("split.count").value_or(1);
  if (count <= 1) return {name};
  const auto ending = [&](int64_t part) { return fmt::format("-{:05}-of-{:05}.gguf", part + 1, count); };
  const std::string own = ending(std::clamp<int64_t>(header.integer("split.no").value_or(0), 0, kMaxParts));
  if (count > kMaxParts || !name.ends_with(own)) {
    throw input_error("{} is one of {} parts of a model; to find the others, its name must end in {}", name, count,
                      own);
  }
  std::vector<std::string> names;
  for (int64_t part = 0; part < count; ++part) names.push_back(name.substr(0, name.size() - own.size()) + ending(part));
  return names;
}

// The first part has the metadata, and each has a tensor table of its own.
GgufHeader joined_header(const std::vector<std::string>& parts) {
  try {
    GgufHeader model = FileStart(parts.front()).model_header();
    for (size_t i = 1; i < parts.size(); ++i) {
      std::ranges::move(FileStart(parts[i]).model_header().tensors, std::back_inserter(model.tensors));
    }
    return model;
  } catch (const Error& error) {
    throw input_error("the model is split into {} files, and all are needed: {}", parts.size(), error.what());
  }
}

Error unknown_format(const std::string& name, std::string_view what) {
  return input_error("{} {}. {}", name, what, kFormats);
}

}  // namespace

void add_workload_text(std::string_view bytes, const std::string& name, const WorkloadOptions& options,
                       Workload& workload) {
  const std::string text = decode_saved_text(bytes, name);
  if (trim(text).empty()) throw unknown_format(name, "is empty");
  if (text.find('\0') != std::string::npos)
    throw unknown_format(name, "holds a zero byte, so it is neither UTF-8 nor UTF-16 with a byte-order mark");
  if (add_backend_ops_output(text, name, workload)) {
    // A log of test-backend-ops itself holds both, and its own lines have the full shapes.
    if (holds(lower(text), "vulkan timings:"))
      workload.note(name + ": its lines of GGML_VK_PERF_LOGGER are left out. If they are of a model, save them apart.");
  } else if (add_perf_log(text, name, workload)) {
    add_stray_cases(text, name, workload);
  } else if (!add_test_file(text, name, options.header_ops, workload) && !add_case_list(text, name, workload)) {
    throw unknown_format(name, "holds no case");
  }
}

Workload read_workload(const std::vector<std::string>& files, const WorkloadOptions& options) {
  Workload workload;
  std::set<std::string> split_models;
  for (const std::string& name : files) {
    FileStart file(name);
    if (!file.is_model()) {
      while (!file.is_binary() && file.read_more()) {
      }
      if (file.is_binary()) throw unknown_format(name, "is neither text nor GGUF");
      add_workload_text(file.bytes(), name, options, workload);
      continue;
    }
    const GgufHeader header = file.model_header();
    const std::vector<std::string> parts = parts_of(header, name);
    if (parts.size() > 1 && !split_models.insert(parts.front()).second) continue;
    add_model(parts.size() > 1 ? joined_header(parts) : header, parts.front(), options.token_counts, workload);
  }
  workload.sort_by_time();
  return workload;
}

}  // namespace vkb
