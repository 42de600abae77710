// Finds CUPTI at run time. It needs none of CUDA's headers, so `doctor` can ask too.
#pragma once

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace wavelens::cuda {

constexpr char kCuptiRemedy[] =
    "Install the CUDA toolkit's CUPTI (or pip's nvidia-cuda-cupti), or set WAVELENS_CUPTI to the path of "
    "libcupti.so.";

class CuptiSearch {
 public:
  // A library can serve only a driver of its own major version or later.
  explicit CuptiSearch(int driver_major) : driver_major_(driver_major) {}

  // The program's own copy comes first: two copies in one process do not work.
  void* open() {
    dl_iterate_phdr(note_loaded, this);
    if (loaded_cupti_[0] != 0) return dlopen(loaded_cupti_, RTLD_NOW | RTLD_NOLOAD);
    if (const char* chosen = std::getenv("WAVELENS_CUPTI")) return dlopen(chosen, RTLD_NOW);
    for (const auto way : {&CuptiSearch::open_beside_program, &CuptiSearch::open_installed}) {
      for (int major = driver_major_; major >= kOldestMajor; --major) {
        if (void* library = (this->*way)(major)) return library;
      }
    }
    return nullptr;
  }

 private:
  static constexpr int kOldestMajor = 12;

  static int note_loaded(dl_phdr_info* object, size_t, void* pointer) {
    auto& search = *static_cast<CuptiSearch*>(pointer);
    const char* path = object->dlpi_name;
    const char* slash = std::strrchr(path, '/');
    if (slash == nullptr) return 0;
    if (std::strncmp(slash, "/libcupti", 9) == 0) std::snprintf(search.loaded_cupti_, PATH_MAX, "%s", path);
    if (std::strncmp(slash, "/libcudart", 10) == 0 || std::strncmp(slash, "/libnvrtc", 9) == 0) {
      std::snprintf(search.toolkit_libraries_, PATH_MAX, "%.*s", static_cast<int>(slash - path), path);
    }
    return 0;
  }

  // As pip, conda and the toolkit lay out their libraries.
  void* open_beside_program(int major) const {
    for (const char* place : {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64"}) {
      if (void* library = open_in(toolkit_libraries_, place, major)) return library;
    }
    return nullptr;
  }

  void* open_installed(int major) const {
    char name[32];
    std::snprintf(name, sizeof name, "libcupti.so.%d", major);
    if (void* library = dlopen(name, RTLD_NOW)) return library;

    const char* roots[] = {std::getenv("CUDA_HOME"),    std::getenv("CUDA_PATH"), std::getenv("VIRTUAL_ENV"),
                           std::getenv("CONDA_PREFIX"), "/usr/local/cuda*",       "/opt/cuda"};
    for (const char* root : roots) {
      for (const char* place :
           {"/lib64", "/lib", "/extras/CUPTI/lib64", "/lib/python*/site-packages/nvidia/*/lib"}) {
        if (void* library = open_in(root, place, major)) return library;
      }
    }
    return nullptr;
  }

  static void* open_in(const char* root, const char* place, int major) {
    char pattern[PATH_MAX + 128];
    glob_t matches{};
    if (root == nullptr || *root == 0) return nullptr;
    std::snprintf(pattern, sizeof pattern, "%s%s/libcupti.so.%d", root, place, major);
    void* library =
        glob(pattern, 0, nullptr, &matches) == 0 ? dlopen(matches.gl_pathv[0], RTLD_NOW) : nullptr;
    globfree(&matches);
    return library;
  }

  int driver_major_;
  char loaded_cupti_[PATH_MAX] = {};
  char toolkit_libraries_[PATH_MAX] = {};
};

struct Driver {
  const void* code = nullptr;  // an address in it; null if there is no driver
  int major_version = 0;       // the newest CUDA that it runs
  int minor_version = 0;
  void* library = nullptr;
};

inline Driver open_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* get_version = library != nullptr ? dlsym(library, "cuDriverGetVersion") : nullptr;
  int version = 0;
  if (get_version == nullptr || reinterpret_cast<int (*)(int*)>(get_version)(&version) != 0) return {};
  return {get_version, version / 1000, version % 1000 / 10, library};
}

}  // namespace wavelens::cuda
