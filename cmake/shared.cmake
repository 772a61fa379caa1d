# The shared library exports what the headers mark, and none of the standard library's templates.

target_compile_definitions(lpr PUBLIC LPR_SHARED)
# Before 1.0, a minor release may change the binary interface.
set_target_properties(lpr PROPERTIES
  DEFINE_SYMBOL LPR_BUILDING
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The C API; then the functions, const methods, type information and vtables of namespace lpr.
set(exported "lpr_*" "_ZN3lpr*" "_ZNK3lpr*" "_ZT?N3lpr*")
if(APPLE)
  list(TRANSFORM exported PREPEND "_")
  list(JOIN exported "\n" lines)
  file(CONFIGURE OUTPUT exports.txt CONTENT "${lines}\n")
  target_link_options(lpr PRIVATE "LINKER:-exported_symbols_list,${PROJECT_BINARY_DIR}/exports.txt")
elseif(NOT WIN32)
  file(CONFIGURE OUTPUT exports.txt CONTENT "{ global: ${exported}; local: *; };\n")
  target_link_options(lpr PRIVATE "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.txt")
endif()
