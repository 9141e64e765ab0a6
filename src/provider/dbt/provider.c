#include "provider/provider.h"

const ProviderClass dbt_provider = { .size = sizeof(Provider) };
