# CMake searches here by itself; clients that give LCI_DIR name the folder above.
include("${CMAKE_CURRENT_LIST_DIR}/../LCIConfig.cmake")
