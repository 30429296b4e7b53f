file(GLOB sources CONFIGURE_DEPENDS cpu/*.c)
add_library(planted MODULE ${sources})
target_include_directories(planted PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
target_link_libraries(planted PRIVATE m)
# The faults are deliberate: a sanitizer must not report them before the checker can.
target_compile_options(planted PRIVATE -fno-sanitize=all -fno-strict-aliasing -ffp-contract=off)
set_target_properties(planted PROPERTIES C_STANDARD 99 C_VISIBILITY_PRESET hidden)
