#pragma once

#include <functional>
#include <string>

#include "base/os.h"
#include "measure/runner.h"
#include "plan/planner.h"
#include "store/measured.h"

namespace vkb {

// Where the wall-clock seconds went, in all lanes together.
struct Phases {
  double compile = 0;
  double reference = 0;
  double verify = 0;
  double time = 0;
};

struct Progress {
  std::function<void(const std::string&)> status = [](const std::string&) {};  // Replaces the last one.
  std::function<void(const std::string&)> note = [](const std::string&) {};    // Stays.
};

// A variant on its way through the protocol. Its plan is meaningful while its outcome is ok.
struct Candidate : Measured {
  Plan plan = {};
};

// The compiler and the device, with the time spent on each.
class Workbench {
 public:
  Workbench(Runner& runner, size_t jobs, Progress progress = {});
  // With the other's compiler, phases and progress.
  Workbench(Runner& runner, const Workbench& other);

  const DeviceInfo& device() const { return runner_.device(); }
  size_t jobs() const { return jobs_; }
  const Phases& phases() const { return *phases_; }
  const Progress& progress() const { return progress_; }

  // How long the last case's finalists took: the best guess of what to keep for the next under a time limit.
  double confirmation_seconds = 0;

  // Plans the variants for a case and creates their pipelines, on all cores. Their outcomes say which have no plan.
  std::vector<Candidate> build(const std::vector<Measured>& variants, const Case& shape);

  // Its two halves, for plans of many cases.
  std::vector<Candidate> plan(const std::vector<Measured>& variants, const Case& shape);
  void prepare(const std::vector<Plan>& plans);
  Compiler& compiler() { return *compiler_; }
  // For compiling with it: other lanes go on meanwhile.
  void compile_aside(const std::function<void()>& work);
  Outcome check(const Problem& problem, const Plan& plan, const CheckRequest& request);
  Outcome time(const Problem& problem, const Plan& plan, const TimingRequest& request);
  // As run_rounds(), of these plans.
  std::vector<Outcome> time_in_rounds(const Problem& problem, const std::vector<const Plan*>& plans, CacheMode cache,
                                      size_t rounds, uint64_t seed);

 private:
  void load(const Problem& problem);

  Runner& runner_;
  size_t jobs_;
  Progress progress_;
  std::shared_ptr<Compiler> compiler_ = std::make_shared<Compiler>();
  std::shared_ptr<Phases> phases_ = std::make_shared<Phases>();
};

// The op's ordinary inputs.
Problem ordinary_problem(const Case& shape, uint64_t seed);

}  // namespace vkb
