vmpi_folder(onesided DEPENDS vmpi_collectives)
