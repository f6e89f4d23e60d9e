#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ggml/formats.h"
#include "ggml/ggml_names.h"
#include "ggml/graph_rules.h"
#include "ggml/lines.h"
#include "ggml/op_numbers.h"

// test-backend-ops's --test-file: an op's number, its result, its op_params, its sources and a name.
namespace vkb {
namespace {

constexpr size_t kMaxLines = 100'000;
constexpr size_t kFewestNumbers = 8;
constexpr int64_t kMaxSources = 16;
constexpr int64_t kMaxId = 9999;
// A spreadsheet puts its own separator between the numbers.
constexpr std::string_view kWordSeparators = " \t,;\"";

struct Line {
  size_t number;
  int64_t op_number;
  GraphOp op;
};

class Numbers {
 public:
  explicit Numbers(std::vector<std::string_view> words) : words_(std::move(words)) {}

  int64_t take(std::string_view what, int64_t least, int64_t most) {
    if (next_ == words_.size()) throw input_error("the line ends where {} should stand", what);
    return read_bounded(what, words_[next_++], least, most);
  }
  Shape take_shape(std::string_view what, int64_t most) {
    Shape shape{};
    for (int64_t& value : shape) value = take(what, 0, most);
    return shape;
  }
  GraphTensor take_tensor() { return {ggml_type_name(take("a type", 0, kMaxId)), take_shape("ne", kMaxExtent)}; }
  // The name may be a number, but is not several.
  bool has_more() const {
    return words_.size() > next_ + 1 && parse_integer(words_[next_]) && parse_integer(words_[next_ + 1]);
  }

 private:
  std::vector<std::string_view> words_;
  size_t next_ = 0;
};

Line parse_line(Numbers numbers, size_t number) {
  Line line{number, numbers.take("the op", 0, kMaxId), {}};
  line.op.dst = numbers.take_tensor();
  const int64_t params = numbers.take("the count of op_params", 0, std::ssize(line.op.params));
  for (int64_t i = 0; i < params; ++i) {
    line.op.params.at(i) = static_cast<int32_t>(numbers.take("op_params", INT32_MIN, INT32_MAX));
  }
  for (int64_t left = numbers.take("the count of sources", 0, kMaxSources); left > 0; --left) {
    GraphTensor& source = line.op.sources.emplace_back(numbers.take_tensor());
    // ggml takes a first stride of 0 for a dense tensor.
    if (const Shape nb = numbers.take_shape("nb", kMaxStride); nb[0] != 0) source.nb = nb;
  }
  if (numbers.has_more()) throw input_error("more numbers follow the last source");
  return line;
}

std::vector<Line> parse_lines(std::string_view text, std::string_view name) {
  std::vector<Line> lines;
  bool holds_cases = false;
  for_each_line(text, name, [&](std::string_view line, size_t number) {
    const auto words = words_of(line, kWordSeparators);
    if (words.empty() || is_comment(line)) return;
    if (lines.empty()) {
      holds_cases = holds_cases || starts_like_case(line);
      const auto numbers = std::ranges::count_if(words, [](auto word) { return parse_integer(word).has_value(); });
      // A banner has few numbers, and a damaged first line is not to be taken for one.
      if (holds_cases || holds(line, "=") ||
          static_cast<size_t>(numbers) < std::max(kFewestNumbers, words.size() * 2 / 3))
        return;
    }
    if (lines.size() == kMaxLines) throw input_error("the file has more than {} ops", kMaxLines);
    lines.push_back(parse_line(Numbers(words), number));
  });
  return lines;
}

}  // namespace

bool add_test_file(std::string_view text, const std::string& name, const std::vector<std::string>& header_ops,
                   Workload& workload) {
  const std::vector<Line> lines = parse_lines(text, name);
  if (lines.empty()) return false;
  OpsByNumber ops;
  for (const Line& line : lines) ops[line.op_number].push_back(&line.op);
  const auto names = header_ops.empty() ? infer_op_names(ops) : look_up_op_names(ops, header_ops, name);

  workload.add_source({name, "test-file"});
  for (const Line& line : lines) {
    const OpName& op = names.at(line.op_number);
    const Gap unnamed{fmt::format("op {}", line.op_number), Gap::Kind::Op,
                      "the numbers are not ggml 0.21's, and the tensors do not tell; give --ggml-header"};
    workload.add(op.name.empty() ? unnamed : graph_case(op.name, line.op), Usage::once(name, line.number));
  }
  std::vector<std::string> assumed;
  for (const auto& [number, op] : names) {
    if (op.assumed && !op.name.empty()) assumed.push_back(fmt::format("{} is {}", number, op.name));
  }
  if (!assumed.empty()) {
    workload.note(
        fmt::format("{}: op numbers are taken as ggml 0.21's ({}). The tensors cannot prove it; --ggml-header can.",
                    name, join(assumed, ", ")));
  }
  return true;
}

}  // namespace vkb
