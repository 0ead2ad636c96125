import os
import re

from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy, load


class Holdfast(ConanFile):
    name = "holdfast"
    description = "Locks by key, a copy-on-write plugin registry and CUDA context guards"
    license = "MIT"
    package_type = "header-library"
    # There is no check of compiler.cppstd: the CMake target asks for C++20 itself, so a default profile works.
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeToolchain"

    @property
    def _checkout(self):
        return os.path.normpath(os.path.join(self.recipe_folder, "..", ".."))

    def set_version(self):
        header = load(self, os.path.join(self._checkout, "include", "holdfast", "version.hpp"))
        self.version = ".".join(re.findall(r"^#define HOLDFAST_VERSION_\w+ (\d+)", header, re.MULTILINE))

    def export_sources(self):
        for pattern in "CMakeLists.txt", "LICENSE", "cmake/*", "gdb/*.py", "include/*":
            copy(self, pattern, self._checkout, self.export_sources_folder, excludes="build")

    def layout(self):
        cmake_layout(self)

    def package_id(self):
        # The system stays, because the installed CMake package names that system's libraries.
        for setting in "arch", "compiler", "build_type":
            self.info.settings.rm_safe(setting)

    def build(self):
        CMake(self).configure()

    def package(self):
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))

    def package_info(self):
        # CMake gets holdfast's own package in place of a generated one, and with it the same target and functions.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = [os.path.join("share", "cmake", "holdfast")]

        # The rest is for other build systems.
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        if self.settings.os == "Windows":
            self.cpp_info.system_libs = ["synchronization"]
        elif self.settings.os == "Linux":
            self.cpp_info.system_libs = ["pthread", "dl"]
        elif self.settings.os == "FreeBSD":
            self.cpp_info.system_libs = ["pthread"]
