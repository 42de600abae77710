wavelens_probe_with_header(OpenCL CL/cl_icd.h opencl-c-headers)
