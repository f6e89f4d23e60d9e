#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

// The numbers of the SPIR-V specification that reflection and instrumentation need, under the specification's names.
namespace vkb::spirv {

inline constexpr uint32_t kMagic = 0x07230203;
inline constexpr size_t kHeaderWords = 5;
inline constexpr uint32_t kVersion13 = 0x10300;
inline constexpr uint32_t kVersion14 = 0x10400;

enum Opcode : uint32_t {
  OpUndef = 1,
  OpName = 5,
  OpMemberName = 6,
  OpExtInstImport = 11,
  OpExtInst = 12,
  OpEntryPoint = 15,
  OpExecutionMode = 16,
  OpCapability = 17,
  OpTypeVoid = 19,
  OpTypeBool = 20,
  OpTypeInt = 21,
  OpTypeFloat = 22,
  OpTypeVector = 23,
  OpTypeMatrix = 24,
  OpTypeArray = 28,
  OpTypeRuntimeArray = 29,
  OpTypeStruct = 30,
  OpTypePointer = 32,
  OpTypeFunction = 33,
  OpConstantTrue = 41,
  OpConstantFalse = 42,
  OpConstant = 43,
  OpConstantComposite = 44,
  OpSpecConstantTrue = 48,
  OpSpecConstantFalse = 49,
  OpSpecConstant = 50,
  OpSpecConstantComposite = 51,
  OpSpecConstantOp = 52,
  OpFunction = 54,
  OpFunctionParameter = 55,
  OpFunctionEnd = 56,
  OpFunctionCall = 57,
  OpVariable = 59,
  OpLoad = 61,
  OpStore = 62,
  OpCopyMemory = 63,
  OpAccessChain = 65,
  OpInBoundsAccessChain = 66,
  OpDecorate = 71,
  OpMemberDecorate = 72,
  OpVectorShuffle = 79,
  OpCompositeExtract = 81,
  OpCopyObject = 83,
  OpUConvert = 113,
  OpSConvert = 114,
  OpBitcast = 124,
  OpSNegate = 126,
  OpIAdd = 128,
  OpISub = 130,
  OpIMul = 132,
  OpUDiv = 134,
  OpSDiv = 135,
  OpUMod = 137,
  OpSRem = 138,
  OpSMod = 139,
  OpLogicalEqual = 164,
  OpLogicalNotEqual = 165,
  OpLogicalOr = 166,
  OpLogicalAnd = 167,
  OpLogicalNot = 168,
  OpSelect = 169,
  OpIEqual = 170,
  OpINotEqual = 171,
  OpUGreaterThan = 172,
  OpSGreaterThan = 173,
  OpUGreaterThanEqual = 174,
  OpSGreaterThanEqual = 175,
  OpULessThan = 176,
  OpSLessThan = 177,
  OpULessThanEqual = 178,
  OpSLessThanEqual = 179,
  OpShiftRightLogical = 194,
  OpShiftRightArithmetic = 195,
  OpShiftLeftLogical = 196,
  OpBitwiseOr = 197,
  OpBitwiseXor = 198,
  OpBitwiseAnd = 199,
  OpNot = 200,
  OpControlBarrier = 224,
  OpMemoryBarrier = 225,
  OpAtomicLoad = 227,
  OpAtomicStore = 228,
  OpAtomicUMax = 239,
  OpAtomicXor = 242,
  OpPhi = 245,
  OpLoopMerge = 246,
  OpSelectionMerge = 247,
  OpLabel = 248,
  OpBranch = 249,
  OpBranchConditional = 250,
  OpReturn = 253,
  OpExecutionModeId = 331,
  OpGroupNonUniformUMax = 357,
  OpTypeCooperativeMatrixKHR = 4456,
  OpCooperativeMatrixLoadKHR = 4457,
  OpCooperativeMatrixStoreKHR = 4458,
  OpAtomicFMinEXT = 5614,
  OpAtomicFMaxEXT = 5615,
  OpAtomicFAddEXT = 6035,
  OpControlBarrierWaitINTEL = 6143,
};

enum Decoration : uint32_t {
  SpecId = 1,
  Block = 2,
  BufferBlock = 3,
  ArrayStride = 6,
  BuiltIn = 11,
  NonWritable = 24,
  NonReadable = 25,
  Binding = 33,
  DescriptorSet = 34,
  Offset = 35,
};

enum StorageClass : uint32_t {
  StorageInput = 1,
  StorageUniform = 2,
  StorageWorkgroup = 4,
  StoragePrivate = 6,
  StorageFunction = 7,
  StoragePushConstant = 9,
  StorageBuffer = 12,
};

enum BuiltInVariable : uint32_t {
  BuiltInNumWorkgroups = 24,
  BuiltInWorkgroupSize = 25,
  BuiltInWorkgroupId = 26,
  BuiltInLocalInvocationIndex = 29,
  BuiltInSubgroupSize = 36,
  BuiltInSubgroupId = 40,
  BuiltInSubgroupLocalInvocationId = 41,
};

enum Capability : uint32_t {
  CapabilityGroupNonUniform = 61,
  CapabilityGroupNonUniformArithmetic = 63,
  CapabilityVulkanMemoryModel = 5345,
};

enum ExecutionScope : uint32_t { ScopeDevice = 1, ScopeSubgroup = 3, ScopeQueueFamily = 5 };

enum Operand : uint32_t {
  GroupOperationReduce = 0,
  LayoutRowMajor = 0,
  LayoutColumnMajor = 1,
  LoopUnroll = 1,
  LoopDontUnroll = 2,
  ModelGLCompute = 5,
  ModeLocalSize = 17,
  SemanticsOrdering = 0x1E,  // Acquire, release, both, or sequentially consistent.
  GlslModf = 35,
  ModeLocalSizeId = 38,
  GlslFrexp = 51,
  SemanticsWorkgroupMemory = 0x100,
};

// The value of an OpSpecConstantOp on 32-bit scalars; nothing where it is undefined or of another kind.
std::optional<uint32_t> fold_operation(uint32_t opcode, uint32_t a, uint32_t b, uint32_t c);

}  // namespace vkb::spirv
