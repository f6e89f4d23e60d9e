#pragma once

#include <filesystem>

#include "base/expression.h"
#include "base/user_command.h"
#include "ops/op.h"

namespace vkb {

// An op as a manifest defines it. docs/own-kernels.md describes each key.
struct OpDefinition {
  struct Tensor {
    // Given: as a folder or a command has it. Whole: any value of an integer type.
    enum class Distribution { Uniform, Normal, Below, Whole, Given };

    const Type* type = &kF32;
    std::vector<Expression> ne = {};
    Distribution distribution = Distribution::Uniform;
    std::array<Expression, 2> arguments{Expression("-1"), Expression("1")};
    std::vector<float> also = {};  // Values that it must take beside those.
    bool gets_hard_inputs = true;
    float within = 0;          // How far off an integer result may be.
    Tolerance tolerance = {};  // Of a result of floats.
  };
  // A folder of inputs, with their results if it is the reference.
  struct Sample {
    std::string case_text;
    std::filesystem::path folder;
    std::string digest;
  };

  bool has_reference() const { return command || inbox || samples_have_results; }
  std::vector<std::string> sample_files() const;

  std::string name;
  std::string hash;
  std::vector<CaseKey> keys;
  std::vector<Expression> constraints;
  std::vector<std::string> cases;
  std::vector<Tensor> sources;
  std::vector<Tensor> results;
  std::optional<Expression> bytes;
  Expression flops{"0"};
  std::optional<UserCommand> command;          // The reference.
  std::optional<std::filesystem::path> inbox;  // Where a running program is asked for it. Empty once it has ended.
  std::optional<UserCommand> generator;
  std::vector<Sample> samples;
  bool samples_have_results = false;
};

// Of the .npy files in a sample's folder.
std::string sample_digest(const OpDefinition& op, const std::filesystem::path& folder);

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
  // The root mean square of each case's ordinary results.
  mutable std::map<std::string, std::vector<double>> ordinary_sizes_;
};

// These write the case and the inputs to a folder, have the user's code work on it, and read back what it wrote.
Reference ask_reference(const OpDefinition& op, const Case& shape, const Tensors& sources);
Tensors ask_generator(const OpDefinition& op, const Case& shape, const Draw& draw, const Tensors& drawn);

}  // namespace vkb
