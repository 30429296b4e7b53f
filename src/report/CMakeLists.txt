aclbench_library(report FOLDERS compare USES aclbench_results)
file(GLOB page CONFIGURE_DEPENDS page/*)
aclbench_embed(aclbench_report embedded_page_file ${page})
