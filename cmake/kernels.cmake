# Compiles the kernels once for each instruction set; cpp/kernels/dispatch.cpp chooses among them.

set(LPR_BASELINE_FLAGS "" CACHE STRING "More flags for the baseline kernels, such as -march=armv8.2-a+dotprod")

file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/kernels/*.cpp)
list(FILTER kernel_sources EXCLUDE REGEX "dispatch[.]cpp$")

function(lpr_add_kernels name)
  add_library(lpr_${name} OBJECT ${kernel_sources})
  target_compile_definitions(lpr_${name} PRIVATE LPR_TARGET=${name})
  target_include_directories(lpr_${name} PRIVATE cpp cpp/include)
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

separate_arguments(baseline_flags NATIVE_COMMAND "${LPR_BASELINE_FLAGS}")
lpr_add_kernels(baseline ${baseline_flags})
if(LPR_IS_X86_64)
  add_compile_definitions(LPR_X86_TARGETS)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    lpr_add_kernels(avx2 /arch:AVX2)
    lpr_add_kernels(avx512 /arch:AVX512)
  else()
    set(spill_flags "")
    if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # GCC spills wide vectors with aligned moves to a stack that it cannot align on Windows (bug 54412).
      set(spill_flags -Wa,-muse-unaligned-vector-move)
    endif()
    lpr_add_kernels(avx2 -mavx2 ${spill_flags})
    lpr_add_kernels(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni ${spill_flags})
  endif()
endif()
