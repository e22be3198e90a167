// What tells CUPTI 13.2 and later from earlier releases without a call.
extern "C" int cuptiActivityGetStructSize() { return 0; }
