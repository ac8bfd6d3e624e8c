#pragma once

#include "base/text_table.h"
