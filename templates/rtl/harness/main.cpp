// Usage: simulator PROGRAM.elf [OPTION VALUE]... < SCRIPT
//
//   --mode script|profile|program   follow the script; print a profile too; or run from reset to `tohost` first
//   --mode log                      print every transfer and retirement from reset, for --max-cycles cycles
//   --port LIBRARY                  the units, for a core that was Verilated without them
//   --code-wait N, --data-wait N    wait states
//   --prefetch N, --rodata flash    the words of the flash's line buffer, and constants in it; these need HAS_FLASH
//   --caches warm                   a core's caches are not emptied before each call
//   --max-cycles N                  for each call
//   --pins FILE                     the pins' values in every cycle
//   --vcd FILE                      waves, if Verilated with --trace
//   --snapshots N                   only every Nth cycle goes into the waves
#include <dlfcn.h>

#include "log.h"
#include "machine.h"

static Port* load_port(const char* path) {
    void* library = dlopen(path, RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return reinterpret_cast<decltype(&make_port)>(dlsym(library, "make_port"))();
}

int main(int argc, char** argv) {
    Verilated::defaultContextp()->threads(1);
    Verilated::traceEverOn(VM_TRACE);
    Machine& machine = *new Machine;
    Board& board = machine.board;
    std::string mode = "script";
    for (int index = 2; index + 1 < argc; index += 2) {
        const std::string option = argv[index];
        const char* value = argv[index + 1];
        if (option == "--mode") mode = value;
        if (option == "--port") board.port = load_port(value);
        if (option == "--pins") board.recorder = new PinRecorder(value);
        if (option == "--snapshots") board.snapshot_period = strtoull(value, nullptr, 10);
        if (option == "--code-wait") board.code_wait.states = board.flash.wait_states = atoi(value);
        if (option == "--data-wait") board.data_wait.states = atoi(value);
        if (option == "--prefetch") board.flash.line_words = atoi(value);
        if (option == "--rodata") board.flash.holds_constants = !strcmp(value, "flash");
        if (option == "--caches") machine.keeps_caches = !strcmp(value, "warm");
        if (option == "--max-cycles") machine.max_cycles = strtoull(value, nullptr, 10);
#if VM_TRACE
        if (option == "--vcd") board.record_waves(value);
#endif
    }
    board.memory.load(argv[1]);
    board.reset();
    if (mode == "log") log_cycles(board, machine.max_cycles);
    if (mode == "profile") machine.profile = new Profile;
    if (mode == "program") machine.run_program();
    run_script(machine, stdin);
    if (machine.profile) machine.profile->print();
}
