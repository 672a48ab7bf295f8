#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The forms in which DPC++ writes SPIR-V, in a module of our own: ids in global memory that are
# read through casts, pointers as integers in a structure, a loop over the dimensions in a loop
# around the kernel, and debugging information.
# shellcheck source=tests/support/check.sh
. "$(dirname "$0")/../../support/check.sh"
cd "$SCRATCH" || exit

if ! command -v spirv-as >/dev/null; then
	skip "DPC++'s modules" "spirv-tools is not installed"
	exit
fi

cat >k.spvasm <<'END'
OpCapability Addresses
OpCapability Linkage
OpCapability Kernel
OpCapability Int64
OpCapability GenericPointer
OpCapability ExpectAssumeKHR
OpExtension "SPV_KHR_expect_assume"
OpExtension "SPV_KHR_non_semantic_info"
%notes = OpExtInstImport "NonSemantic.Notes"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k" %ids %sizes
OpName %ids "__spirv_BuiltInGlobalInvocationId"
OpDecorate %ids LinkageAttributes "__spirv_BuiltInGlobalInvocationId" Import
OpDecorate %ids BuiltIn GlobalInvocationId
OpDecorate %sizes LinkageAttributes "__spirv_BuiltInGlobalSize" Import
OpDecorate %sizes BuiltIn GlobalSize
OpDecorate %captured FuncParamAttr ByVal
%void = OpTypeVoid
%bool = OpTypeBool
%long = OpTypeInt 64 0
%int = OpTypeInt 32 0
%zero = OpConstant %long 0
%one = OpConstant %long 1
%two = OpConstant %long 2
%first = OpConstant %int 0
%second = OpConstant %int 1
%triple = OpTypeVector %long 3
%pair = OpTypeArray %long %two
%lambda = OpTypeStruct %long %long
%global_triple = OpTypePointer CrossWorkgroup %triple
%global_long = OpTypePointer CrossWorkgroup %long
%generic_long = OpTypePointer Generic %long
%private_long = OpTypePointer Function %long
%private_pair = OpTypePointer Function %pair
%private_lambda = OpTypePointer Function %lambda
%signature = OpTypeFunction %void %private_lambda
%ids = OpVariable %global_triple CrossWorkgroup
%sizes = OpVariable %global_triple CrossWorkgroup
%k = OpFunction %void None %signature
%captured = OpFunctionParameter %private_lambda
%entry = OpLabel
%id = OpVariable %private_pair Function
%note = OpExtInst %void %notes 1 %one
%count_at = OpInBoundsPtrAccessChain %private_long %captured %zero %first
%count = OpLoad %long %count_at
%word_at = OpInBoundsPtrAccessChain %private_long %captured %zero %second
%word = OpLoad %long %word_at
%to = OpConvertUToPtr %generic_long %word
%lanes = OpBitcast %global_long %ids
%y_at = OpInBoundsPtrAccessChain %global_long %lanes %one
%y = OpLoad %long %y_at
%all_sizes = OpLoad %triple %sizes
%size = OpCompositeExtract %long %all_sizes 1
OpBranch %dimensions
%dimensions = OpLabel
%d = OpPhi %long %zero %entry %next_d %dimension
%more = OpULessThan %bool %d %two
OpBranchConditional %more %dimension %start
%dimension = OpLabel
%slot = OpInBoundsPtrAccessChain %private_long %id %zero %d
OpStore %slot %y
%next_d = OpIAdd %long %d %one
OpBranch %dimensions
%start = OpLabel
%mine_at = OpInBoundsPtrAccessChain %private_long %id %zero %one
%mine = OpLoad %long %mine_at
%within = OpULessThan %bool %mine %count
OpBranch %test
%test = OpLabel
%i = OpPhi %long %mine %start %next_i %body
%goes = OpPhi %bool %within %start %goes_on %body
OpBranchConditional %goes %body %end
%body = OpLabel
OpAssumeTrueKHR %goes
%at = OpInBoundsPtrAccessChain %generic_long %to %i
OpStore %at %i
%next_i = OpIAdd %long %i %size
%goes_on = OpULessThan %bool %next_i %count
OpBranch %test
%end = OpLabel
OpReturn
OpFunctionEnd
END

# assemble NAME [SED-SCRIPT]
assemble() {
	sed "${2-}" k.spvasm | must spirv-as --target-env spv1.4 -o "$1.spv" -
}

has_parts() {
	must snuclc --target spirv -o "$1.bin" "$1.spv"
	grep -aq 'part\._Z33__spirv_BuiltInGlobalInvocationIdi' "$1.bin" && echo yes || echo no
}

assemble k
check_equal "its kernel is analysed" "kernel k
  in a launch whose work-items go round its outer loop only once:
  arg0.byte8: written
    writes 8 bytes at get_global_id(1) * 8
      if get_global_id(1) < arg0.byte0
  as one device, it can be split
    if parts may write the same bytes of arg0.byte8, they are merged by keeping the changed 8-byte elements" \
	"$(must snuclc --explain k.spv)"
check_equal "and rewritten for parts" yes "$(has_parts k)"
check_match "it is translated" 'ctaid\.y' "$(must snuclc --emit ptx --libdevice '' -o - k.spv)"

assemble other 's/^OpExtension "SPV_KHR_expect_assume"/&\nOpExtension "SPV_KHR_float_controls"/'
check_equal "an extension that might be lost rules parts out" no "$(has_parts other)"
assemble moving 's/%lanes %one$/%lanes %count/'
check_fails "a lane of the ids that is not fixed" "address of a work-item's id" snuclc --explain moving.spv
check_fails "SPIR-V is explained without options" 'no option such as -DN' snuclc --explain k.spv -DN
