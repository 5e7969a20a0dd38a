# A user's CMakeLists.txt. EXAMPLES is our examples/ folder.
cmake_minimum_required(VERSION 3.25...4.4)
project(client C)
find_package(PhotonSHMEM 0.1 REQUIRED COMPONENTS shmem lci)
find_package(PhotonSHMEM REQUIRED)

add_executable(shmem ${EXAMPLES}/histogram.c)
target_link_libraries(shmem PhotonSHMEM::shmem)
add_executable(photon ${EXAMPLES}/photon_pingpong.c)
target_link_libraries(photon PhotonSHMEM::photon)
add_executable(lci ${EXAMPLES}/lci_ring.c)
target_link_libraries(lci PhotonSHMEM::lci)

# Open MPI's folder has a shmem.h too, and the example needs ours.
find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  add_executable(beside_mpi ${EXAMPLES}/histogram.c)
  target_link_libraries(beside_mpi MPI::MPI_C PhotonSHMEM::shmem)
endif()

enable_testing()
foreach(name shmem photon lci)
  add_test(${name} ${PhotonSHMEM_OSHRUN} -n 2 ./${name})
endforeach()
