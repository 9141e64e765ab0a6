#include "provider/provider.h"

const ProviderClass command_provider = { .size = sizeof(Provider) };
