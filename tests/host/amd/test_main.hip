// What wavekit-device-test puts after a file of cases. It finds the cases on the lines before its own.
#line 1024
WK_TEST_MAIN(wk_tests)
