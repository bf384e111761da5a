# cmake -DJOB=command;arguments -DPATTERNS=regex;regex -P expect_failure.cmake
# Passes if the job exits with a failure status and its standard error matches every pattern.
execute_process(COMMAND ${JOB} RESULT_VARIABLE status ERROR_VARIABLE errors)
if(NOT status MATCHES "^[1-9][0-9]*$")
  message(FATAL_ERROR "The job ended with \"${status}\", not a failure status:\n${errors}")
endif()
foreach(pattern ${PATTERNS})
  if(NOT errors MATCHES "${pattern}")
    message(FATAL_ERROR "Nothing matches \"${pattern}\" in:\n${errors}")
  endif()
endforeach()
