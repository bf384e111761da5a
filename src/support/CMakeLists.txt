vmpi_folder(support DEPENDS fmt::fmt)
