# Shortens the build of llama-cpp-python: no image library (LLAVA), and the settings in engine.cmake.
export CMAKE_ARGS += -DLLAVA_BUILD=OFF -DCMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/src/derail/models/local/engine.cmake
