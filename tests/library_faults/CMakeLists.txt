# Each program is built where its library's adapter is.
function(library_faults library include_folder)
  if(TARGET adapter_${library})
    add_executable(${library}_faults ${library}.cpp)
    target_include_directories(${library}_faults SYSTEM PRIVATE ${include_folder})
    target_link_libraries(${library}_faults PRIVATE ${ARGN})
    target_compile_options(${library}_faults PRIVATE -O0)
    set_target_properties(${library}_faults PROPERTIES CXX_STANDARD 17)
  endif()
endfunction()

library_faults(onednn "${ONEDNN_INCLUDE_DIR}" ${ONEDNN_LIBRARY})
library_faults(xnnpack "${XNNPACK_INCLUDE_DIR}" ${XNNPACK_LIBRARY})
library_faults(acl "${ACL_INCLUDE_DIR}" ${ACL_LIBRARY} $<$<BOOL:${ACL_CORE_LIBRARY}>:${ACL_CORE_LIBRARY}>)
