#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "lpr/export.h"

namespace lpr {

class Arrays;

// The trained parts of the detector and the reader. Immutable, and cheap to copy.
class Model {
 public:
  // The model that is built into the library.
  LPR_API static Model shipped();

  // Parses the bytes of a model file, and takes the parts that it lacks from the shipped model.
  // The bytes are not needed afterwards. Throws ModelError.
  LPR_API static Model from_memory(const void* data, std::size_t size);

  // The same for a file. On Windows the path is UTF-8.
  LPR_API static Model from_file(const std::string& path);

  const Arrays& arrays() const { return *arrays_; }

 private:
  explicit Model(std::shared_ptr<const Arrays> arrays) : arrays_(std::move(arrays)) {}

  std::shared_ptr<const Arrays> arrays_;
};

}  // namespace lpr
