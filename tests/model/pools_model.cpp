#include "pool_scenarios.hpp"

int main(int argc, char** argv) {
  model::runner models{argc, argv};
  model::check_striped(models);
  model::check_keyed(models);
  return models.exit_status();
}
