# Compiles the kernels once for each instruction set; cpp/kernels/dispatch.cpp chooses among them.

file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/kernels/*.cpp)
list(FILTER kernel_sources EXCLUDE REGEX "dispatch[.]cpp$")

function(lpr_add_kernels name)
  add_library(lpr_${name} OBJECT ${kernel_sources})
  target_compile_definitions(lpr_${name} PRIVATE LPR_TARGET=${name})
  target_compile_options(lpr_${name} PRIVATE ${ARGN})
  set_target_properties(lpr_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(lpr PRIVATE $<TARGET_OBJECTS:lpr_${name}>)
endfunction()

# Ask the compiler: CMAKE_SYSTEM_PROCESSOR names the host when macOS builds for its other architecture.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}" LPR_IS_X86_64)

lpr_add_kernels(baseline)
if(LPR_IS_X86_64)
  add_compile_definitions(LPR_X86_TARGETS)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    lpr_add_kernels(avx2 /arch:AVX2)
    lpr_add_kernels(avx512 /arch:AVX512)
  else()
    lpr_add_kernels(avx2 -mavx2)
    lpr_add_kernels(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  endif()
endif()
