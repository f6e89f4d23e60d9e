#include "plan/connection.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ops/registry.h"
#include "plan/block_words.h"
#include "plan/images.h"
#include "plan/spirv_patches.h"

namespace vkb {
namespace {

using Resource = Reflection::Resource;

constexpr size_t kMostConnected = 32;
// As in vkbench_form.
constexpr uint32_t kLinear = 1, kClampToEdge = 2, kBorder = 3;
constexpr uint64_t kMostUniformBytes = 1 << 16;

std::string kind_of(const Resource& resource) {
  if (resource.is_image()) return "an image";
  if (resource.descriptor == kSampler) return "a sampler";
  return resource.descriptor == kUniformBuffer ? "a uniform buffer" : "a storage buffer";
}

uint32_t format_in(std::span<const Pass> passes, const std::string& buffer) {
  for (const Pass& pass : passes) {
    const auto found = std::ranges::find(pass.bindings, buffer);
    if (found != pass.bindings.end()) return pass.program.form(found - pass.bindings.begin()).format;
  }
  return 0;
}

class Connector {
 public:
  Connector(const Variants& variants, std::span<const Pass> earlier, const PassRecipe& pass, Reflection& shader,
            const std::function<Value(const Expression&)>& settle)
      : variants_(variants),
        kernel_(variants.kernel()),
        op_(find_op(kernel_.op)),
        layouts_(named_layouts(op_.signature(variants.shape()))),
        earlier_(earlier),
        pass_(pass),
        shader_(shader),
        settle_(settle) {}

  Connection connect(Program& program) && {
    const std::vector<PushValue> push = push_words(kernel_, pass_, shader_);
    result_.words = push;
    result_.push_bytes = static_cast<uint32_t>(push.size() * sizeof(uint32_t));
    const bool by_name = !pass_.bind.empty() && !pass_.bind.front().place.empty();
    if (by_name) std::erase_if(shader_.resources, [](const Resource& resource) { return !resource.is_used; });
    for (const Resource& resource : shader_.resources) require_bindable(resource, pass_.origin + ": ");
    const std::vector<Slot> slots = by_name ? named_slots() : listed_slots();
    const bool is_as_listed = !by_name && std::ranges::all_of(shader_.resources, [](const Resource& resource) {
      return resource.descriptor == kStorageBuffer;
    });
    std::map<uint32_t, uint32_t> numbers;
    for (const Slot& slot : slots) {
      if (slot.resources.empty() && !is_as_listed) continue;
      for (Resource* resource : slot.resources) numbers[resource->id] = static_cast<uint32_t>(result_.bindings.size());
      add(slot);
    }
    for (Resource& resource : shader_.resources) resource.binding = numbers.at(resource.id);
    if (!is_as_listed) renumber_bindings(program, numbers);
    share_samplers();
    add_addresses();
    if (result_.bindings.size() > kMostConnected)
      throw input_error("{}: a pass has at most {} bindings and addresses", pass_.origin, kMostConnected);
    return std::move(result_);
  }

 private:
  struct Slot {
    Binding given;
    std::string buffer;
    std::vector<Resource*> resources = {};  // Several where the shader views one buffer in several ways.
  };

  std::string buffer_named(const Expression& expression) const {
    std::string name = to_text(settle_(expression));
    require_buffer(variants_, expression, name);
    return name;
  }

  std::vector<Slot> given_slots() const {
    std::vector<Slot> slots;
    for (const Binding& given : pass_.bind) {
      const std::string buffer = buffer_named(given.buffer);
      if (!buffer.empty() || given.uniform || given.filter || given.edge) slots.push_back({given, buffer});
    }
    return slots;
  }

  bool are_views(const Resource& a, const Resource& b) const { return a.is_view_of(b) && !is_hlsl_path(pass_.shader); }

  std::vector<Slot> listed_slots() {
    std::vector<Slot> slots = given_slots();
    const auto by_name = [&](const std::string& problem, const Resource& resource) {
      return input_error(R"({}: {}; give 'bind' by name, as in {{ "{}" = "src0" }})", pass_.origin, problem,
                         resource.title());
    };
    for (Resource& resource : shader_.resources) {
      if (resource.set != 0) throw by_name(fmt::format("the shader uses descriptor set {}", resource.set), resource);
      if (resource.binding >= slots.size()) {
        throw input_error("{}: the shader has a binding {}, and 'bind' lists only {} buffers", pass_.origin,
                          resource.binding, slots.size());
      }
      std::vector<Resource*>& others = slots[resource.binding].resources;
      if (!others.empty() && !are_views(*others.front(), resource))
        throw by_name(
            fmt::format("{} and {} share binding {}", others.front()->title(), resource.title(), resource.binding),
            resource);
      others.push_back(&resource);
    }
    return slots;
  }

  std::vector<Slot> named_slots() {
    std::vector<Slot> slots = given_slots();
    std::vector<Resource*> unnamed;
    std::vector<std::string> titles;
    for (const Resource& resource : shader_.resources) titles.push_back(resource.title());
    for (Resource& resource : shader_.resources) {
      const auto names_it = [&](const Slot& slot) {
        const std::string& place = slot.given.place;
        // Variables may share a block's type, which then has the name of one of them.
        if (std::ranges::count(titles, place) > 0) return place == resource.title();
        return std::ranges::count(resource.names, place) > 0 ||
               place == fmt::format("{}.{}", resource.set, resource.binding);
      };
      if (std::ranges::count_if(slots, names_it) > 1)
        throw input_error("{}: 'bind' has {} twice, by different names", pass_.origin, resource.title());
      const auto slot = std::ranges::find_if(slots, names_it);
      (slot == slots.end() ? unnamed : slot->resources).push_back(&resource);
    }
    for (const Slot& slot : slots) {
      // This variant's macros, or the optimiser, may have left it out.
      if (slot.resources.empty() && !pass_.words.contains(slot.given.place) && !is_spirv_path(pass_.shader) &&
          slot.given.place.find('.') == std::string::npos)
        throw input_error("{}: {}", slot.given.origin, unknown_name("binding", slot.given.place, titles));
    }
    for (Resource* resource : unnamed) {
      auto slot = std::ranges::find_if(slots, [&](const Slot& other) {
        return !other.resources.empty() && are_views(*other.resources.front(), *resource);
      });
      if (slot == slots.end() && resource->descriptor != kSampler)
        throw input_error("{}: 'bind' gives nothing to {}, which is {}", pass_.origin, resource->title(),
                          kind_of(*resource));
      if (slot == slots.end()) slot = slots.insert(slots.end(), {{pass_.origin, resource->title()}, ""});
      slot->resources.push_back(resource);
    }
    return slots;
  }

  void add(const Slot& slot) {
    const Binding& given = slot.given;
    vkbench_form& form = result_.forms.emplace_back(kPlainForm);
    result_.bindings.push_back(slot.buffer);
    const Resource unread{.descriptor = kStorageBuffer};
    const Resource& resource = slot.resources.empty() ? unread : *slot.resources.front();
    form.descriptor = resource.descriptor.value_or(kStorageBuffer);
    const auto require = [&](bool holds, const char* problem) {
      if (!holds) throw input_error("{}: {} is {}, and {}", given.origin, resource.title(), kind_of(resource), problem);
    };
    for (const Resource* other : slot.resources)
      require(other->descriptor == form.descriptor, "shares its binding with another kind");
    require(!given.uniform || form.descriptor == kUniformBuffer, "takes no 'uniform'");
    require(form.descriptor != kSampler || slot.buffer.empty(), R"(takes no buffer; give it { filter = "nearest" })");
    require(form.descriptor == kSampler || given.uniform || !slot.buffer.empty(), "needs a buffer");
    require(form.descriptor <= kCombinedImage || !(given.filter || given.edge),
            "has no sampler for 'filter' or 'edge'");
    require(resource.is_image() || (given.size.empty() && given.type.empty()), "takes no 'size' or 'type'");
    if (form.descriptor <= kCombinedImage) {
      form.filter = given.filter.value_or(0);
      form.edge = given.edge.value_or(kClampToEdge);
    }
    if (resource.is_image()) add_image(slot, resource, form);
    if (form.descriptor != kUniformBuffer) return;
    require(resource.block_bytes <= kMostUniformBytes, "has more than 64 KiB");
    form.bytes = static_cast<uint32_t>((resource.block_bytes + 3) / 4 * 4);
    if (!given.uniform) return;
    const std::vector<PushValue> words = uniform_words(given, resource);
    form.bytes = static_cast<uint32_t>(words.size() * sizeof(uint32_t));
    add_words(words, VKBENCH_VALUES, form);
  }

  void add_words(const std::vector<PushValue>& words, vkbench_words role, vkbench_form& form) {
    form.words = role;
    form.first_word = static_cast<uint32_t>(result_.words.size());
    result_.words.insert(result_.words.end(), words.begin(), words.end());
  }

  // Which sampler meets which texture is not known, but where all are alike each texture must suit them.
  void share_samplers() {
    std::vector<vkbench_form>& forms = result_.forms;
    const auto all_samplers = [&](uint32_t vkbench_form::* field, uint32_t value) {
      const auto samplers = std::ranges::count(forms, kSampler, &vkbench_form::descriptor);
      return samplers > 0 && samplers == std::ranges::count_if(forms, [&](auto& form) {
                               return form.descriptor == kSampler && form.*field == value;
                             });
    };
    for (const Resource& image : shader_.resources) {
      vkbench_form& form = forms.at(image.binding);
      if (form.descriptor == kSampledImage && all_samplers(&vkbench_form::filter, kLinear)) form.filter = kLinear;
      const bool has_border =
          form.edge == kBorder || (form.descriptor == kSampledImage && all_samplers(&vkbench_form::edge, kBorder));
      if (image.is_image() && !image.number.is_float && (form.filter == kLinear || has_border))
        throw input_error("{}: {} holds integers, which take neither 'linear' nor 'zero'", pass_.origin, image.title());
    }
  }

  void add_addresses() {
    for (uint32_t word = 0; word < result_.words.size(); ++word) {
      PushValue& value = result_.words[word];
      if (value.kind != PushValue::Kind::Address) continue;
      const std::string buffer = buffer_named(value.value);
      value = {PushValue::Kind::U32, Expression("0")};
      if (buffer.empty()) continue;
      result_.bindings.push_back(buffer);
      vkbench_form& form = result_.forms.emplace_back(kPlainForm);
      form.words = VKBENCH_ADDRESS;
      form.first_word = word;
    }
  }

  size_t rank_of(const std::string& tensor) const {
    const Description& op = op_.description();
    const auto index = static_cast<size_t>(parse_integer(tensor.substr(3)).value_or(0));
    if (tensor == "dst") return op.tensors.back().ne.size();
    return (tensor.starts_with("src") ? op.tensors.at(index) : op.further.at(index - 1)).ne.size();
  }

  // By default a tensor's own dimensions, after one for the channels if it has one more than the image.
  std::vector<std::string> image_size(const Slot& slot, const Resource& image) const {
    std::vector<std::string> size;
    for (const Expression& length : slot.given.size) size.push_back(length.text());
    const size_t rank = layouts_.contains(slot.buffer) ? rank_of(slot.buffer) : 0;
    if (size.empty() && (rank == image.image_axes() || rank == image.image_axes() + 1)) {
      for (size_t axis = rank - image.image_axes(); axis < rank; ++axis)
        size.push_back(fmt::format("{}.ne[{}]", slot.buffer, axis));
    }
    if (size.size() != image.image_axes()) {
      throw input_error(R"({}: {} is an image of {}, so give it {{ image = "{}", size = [...] }} with as many)",
                        slot.given.origin, image.title(), counted(image.image_axes(), "dimension"), slot.buffer);
    }
    size.resize(3, "1");
    return size;
  }

  void add_image(const Slot& slot, const Resource& image, vkbench_form& form) {
    const std::string& origin = slot.given.origin;
    const std::vector<std::string> size = image_size(slot, image);
    for (const std::string& length : size) {
      if (settle_(Expression("(" + length + ") >= 1", origin)) != Value(int64_t{1}))
        throw input_error("{}: the size of {} is not positive", origin, image.title());
    }
    const auto layout = layouts_.find(slot.buffer);
    const auto declared = std::ranges::find(texel_formats(), image.format, &TexelFormat::name);
    const auto earlier = std::ranges::find(texel_formats(), format_in(earlier_, slot.buffer), &TexelFormat::number);
    const Type& type = !slot.given.type.empty()            ? *find_type(slot.given.type)
                       : layout != layouts_.end()          ? *layout->second.type
                       : declared != texel_formats().end() ? *declared->type
                       : earlier != texel_formats().end()  ? *earlier->type
                                                           : kF32;
    if (layout != layouts_.end() && !layout->second.is_dense())
      throw input_error("{}: {} is a view, and an image must be dense", origin, slot.buffer);
    const std::string bytes = layout != layouts_.end()
                                  ? fmt::format("{0}.nb[3] * {0}.ne[3]", slot.buffer)
                                  : std::ranges::find(kernel_.scratch, slot.buffer, &Definition::name)->value.text();
    const std::string channel_bytes =
        fmt::format("max(1, ({}) * ({}) * ({}) * {})", size[0], size[1], size[2], type.block_bytes);
    const Value channels =
        settle_(Expression(fmt::format("({0}) % {1} == 0 ? ({0}) / {1} : 0", bytes, channel_bytes), origin));
    const auto format = std::ranges::find_if(texel_formats(), [&](const TexelFormat& known) {
      return known.type == &type && Value(known.channels) == channels &&
             known.read_as.is_float == image.number.is_float && known.read_as.is_signed == image.number.is_signed;
    });
    if (format == texel_formats().end()) {
      throw input_error(
          "{}: {} reads {}, and {} would have {} channels of {}. An image has 1, 2 or 4, of up to 32 bits", origin,
          image.title(),
          image.number.is_float    ? "floats"
          : image.number.is_signed ? "signed integers"
                                   : "unsigned integers",
          slot.buffer, to_text(channels), type.name);
    }
    if (!image.format.empty() && image.format != format->name)
      throw input_error("{}: {} is declared {}, and {} holds {}", origin, image.title(), image.format, slot.buffer,
                        format->name);
    form.format = format->number;
    form.view_type = image.view_type;
    std::vector<PushValue> words;
    for (const std::string& length : size) words.push_back({PushValue::Kind::U32, Expression(length, origin)});
    add_words(words, VKBENCH_EXTENT, form);
  }

  const Variants& variants_;
  const Kernel& kernel_;
  const Op& op_;
  std::map<std::string, Layout> layouts_;
  std::span<const Pass> earlier_;
  const PassRecipe& pass_;
  Reflection& shader_;
  const std::function<Value(const Expression&)>& settle_;
  Connection result_;
};

}  // namespace

void require_buffer(const Variants& variants, const Expression& expression, const std::string& name) {
  if (name.empty() || name == "dst" || name == "src0") return;
  std::vector<std::string> buffers;
  for (const auto& [tensor, layout] : named_layouts(find_op(variants.kernel().op).signature(variants.shape())))
    buffers.push_back(tensor);
  for (const Definition& scratch : variants.kernel().scratch) buffers.push_back(scratch.name);
  if (std::ranges::count(buffers, name) == 0) expression.fail(unknown_name("buffer", name, buffers));
}

Connection connect(const Variants& variants, std::span<const Pass> earlier, const PassRecipe& pass, Program& program,
                   Reflection& shader, const std::function<Value(const Expression&)>& settle) {
  return Connector(variants, earlier, pass, shader, settle).connect(program);
}

}  // namespace vkb
