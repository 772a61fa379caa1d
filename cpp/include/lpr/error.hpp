// The exceptions that lpr throws. Senseless options throw std::invalid_argument.
#pragma once

#include <stdexcept>

#include "lpr/export.h"

namespace lpr {

class LPR_EXCEPTION Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The pixels cannot be used.
class LPR_EXCEPTION ImageError : public Error {
 public:
  using Error::Error;
};

// The model is damaged, inconsistent or from a later release.
class LPR_EXCEPTION ModelError : public Error {
 public:
  using Error::Error;
};

}  // namespace lpr
