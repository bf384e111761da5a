# Jobs that another launcher starts. They use the programs and the runner of ../launcher.
add_shell_tests(cluster)
