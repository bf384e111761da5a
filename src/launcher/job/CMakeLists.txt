# Forming a job and bringing it to its end: the same for images and native mode, in one process or
# in many.
vmpi_folder(job DEPENDS vmpi_launcher vmpi_bootstrap vmpi_api)
