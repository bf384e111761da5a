vmpi_folder(support DEPENDS fmt::fmt)

add_library(vmpi_allocator OBJECT allocator/allocator.cpp)
target_link_libraries(vmpi_allocator PUBLIC vmpi_support)
