#pragma once

#include <filesystem>

#include "base/expression.h"
#include "ops/op.h"

namespace vkb {

// An op as a manifest defines it. docs/own-kernels.md describes each key.
struct OpDefinition {
  struct Tensor {
    enum class Distribution { Uniform, Normal, Below };

    const Type* type = &kF32;
    std::vector<Expression> ne = {};
    Distribution distribution = Distribution::Uniform;
    std::array<Expression, 2> arguments{Expression("-1"), Expression("1")};
    std::vector<float> also = {};  // Values that it must take beside those.
  };
  // A folder of inputs with their result.
  struct Sample {
    std::string case_text;
    std::filesystem::path folder;
    std::string digest;
  };
  struct Command {
    std::vector<std::string> words;
    std::filesystem::path folder;              // Where it runs, if its manifest is on disk.
    std::map<std::string, std::string> files;  // Otherwise the words that were files, by path.
    bool on_disk = false;
  };

  bool has_reference() const { return command || !samples.empty(); }

  std::string name;
  std::string hash;
  std::vector<CaseKey> keys;
  std::vector<Expression> constraints;
  std::vector<std::string> cases;
  std::vector<Tensor> sources;
  Tensor dst;
  Tolerance tolerance;
  std::optional<Expression> bytes;
  Expression flops{"0"};
  std::optional<Command> command;
  std::vector<Sample> samples;
};

// Of the .npy files in a sample's folder.
std::string sample_digest(const std::filesystem::path& folder, size_t sources);

// The values alone; OwnOp::expectation gives them their error scales.
Reference reference_from(std::span<const double> values);

class OwnOp final : public Op {
 public:
  explicit OwnOp(OpDefinition definition);

  std::vector<InputKind> input_kinds() const override;
  void fill(const Case& shape, const Draw& draw, Tensors& sources) const override;
  void check_inputs(const Case& shape, const Tensors& sources) const override;
  bool has_reference() const override { return definition_.has_reference(); }
  Reference reference(const Case& shape, const Tensors& sources, Coverage coverage) const override;
  Reference expectation(const Case& shape, const Draw& draw, const Tensors& sources,
                        const Evaluate& evaluate) const override;
  Tolerance tolerance(Precision precision) const override;
  Cost cost(const Case& shape) const override;
  std::vector<Neighbour> neighbours(const Case& shape) const override;
  std::vector<std::string> own_cases() const override { return definition_.cases; }

 private:
  std::filesystem::path sample_folder(const Case& shape) const;

  OpDefinition definition_;
  // The root mean square of each case's ordinary result.
  mutable std::map<std::string, double> ordinary_sizes_;
};

// Writes the case and the inputs to a folder, runs the op's command on it, and reads the result back.
std::vector<double> run_reference_command(const OpDefinition& op, const Case& shape, const Signature& tensors,
                                          const Tensors& sources);

}  // namespace vkb
