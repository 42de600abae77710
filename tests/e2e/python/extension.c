// An extension module that works, and calls back into Python on the caller's thread and on one of its own.
#include <Python.h>
#include <pthread.h>

#include "../accuracy/cpu_clock.h"

__attribute__((noinline)) static void native_work(double seconds) {
  const long end = cpu_ns() + (long)(seconds * 1e9);
  while (cpu_ns() < end) {
    for (volatile int i = 0; i < 100000; ++i) continue;
  }
}

static PyObject* work(PyObject* module, PyObject* seconds) {
  (void)module;
  native_work(PyFloat_AsDouble(seconds));
  Py_RETURN_NONE;
}

static PyObject* call_back(PyObject* module, PyObject* function) {
  (void)module;
  return PyObject_CallNoArgs(function);
}

static void* native_thread(void* function) {
  const PyGILState_STATE state = PyGILState_Ensure();
  Py_XDECREF(PyObject_CallNoArgs(function));
  PyGILState_Release(state);
  return NULL;
}

static PyObject* call_on_native_thread(PyObject* module, PyObject* function) {
  (void)module;
  pthread_t thread;
  PyThreadState* state = PyEval_SaveThread();
  pthread_create(&thread, NULL, native_thread, function);
  pthread_join(thread, NULL);
  PyEval_RestoreThread(state);
  Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_extension(void) {
  static PyMethodDef methods[] = {{"work", work, METH_O, NULL},
                                  {"call_back", call_back, METH_O, NULL},
                                  {"call_on_native_thread", call_on_native_thread, METH_O, NULL},
                                  {NULL, NULL, 0, NULL}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "extension", .m_size = -1,
                                   .m_methods = methods};
  PyObject* module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
  PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
  return module;
}
