find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program for each folder of *_test.cpp files. A folder with a CMakeLists.txt builds its own fixtures.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE aclbench_ops aclbench_session aclbench_report aclbench_tune aclbench_yaml
                          GTest::gmock GTest::gtest_main rapidcheck)
    target_compile_definitions(${folder}_test PRIVATE ACLBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_compile_options(${folder}_test PRIVATE -O0)  # Optimising a test takes longer than running it.
    set_target_properties(${folder}_test PROPERTIES UNITY_BUILD ${ACLBENCH_UNITY}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    add_test(NAME ${folder} COMMAND ${folder}_test)
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endforeach()
