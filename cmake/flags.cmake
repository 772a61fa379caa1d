# How lpr's own sources are compiled. Nothing here reaches a project that uses it.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Without fused multiply-adds, every instruction set rounds alike. A host's fast math would also drop the
# checks for NaN. The last two let loops vectorise.
set(float_flags -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)

if(MSVC)
  add_compile_options(/W3 /utf-8 /fp:precise)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(TRANSFORM float_flags PREPEND /clang:)
    add_compile_options(${float_flags})
  endif()
else()
  # On arm64, GCC would note at every pair of floats that it once passed them differently.
  add_compile_options(-Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi> ${float_flags})
endif()
