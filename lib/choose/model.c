/* No model has been trained. */
#include "choose/picker.h"

const wk_model_trees wk_picker_model = {(const char *const[]){NULL}};
