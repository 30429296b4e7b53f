# The program finds its Python package among its modules. In the build tree that is a link, so edits need no build.
file(MAKE_DIRECTORY ${ACLBENCH_MODULE_DIR}/python)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/aclbench ${ACLBENCH_MODULE_DIR}/python/aclbench SYMBOLIC)
if(NOT SKBUILD)  # A wheel has the package at its top: see pyproject.toml.
  install(DIRECTORY aclbench DESTINATION lib/aclbench/python PATTERN __pycache__ EXCLUDE)
endif()
