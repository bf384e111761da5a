// Built twice, so that two libraries have the same variable at the same offset.
__attribute__((visibility("default"))) long plugin_setting = -1;
