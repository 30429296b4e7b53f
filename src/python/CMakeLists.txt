# The program finds its Python code among its modules. The build tree has links to it, so edits need no build.
file(MAKE_DIRECTORY ${ACLBENCH_MODULE_DIR}/python)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/aclbench ${ACLBENCH_MODULE_DIR}/python/aclbench SYMBOLIC)
install(DIRECTORY aclbench DESTINATION lib/aclbench/python PATTERN __pycache__ EXCLUDE)
