// The RAM, the ELF file that fills it, and the timing of its two ports.
#pragma once

#include <elf.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "core.h"
#include "memory_map.h"
#include "stop.h"

class Memory {
public:
    struct Definition {
        std::string name;
        uint32_t address, size;
        bool is_code;

        // A compiler adds to the name of a static variable or function, before or after a dot.
        bool is_called(const std::string& word) const { return ("." + name + ".").find("." + word + ".") != name.npos; }
    };

    std::map<std::string, uint32_t> symbols;
    std::vector<Definition> definitions;  // of the same symbols, and here a name may come several times

    static bool holds(uint64_t address, uint64_t length = 1) {
        return address >= RAM_BASE && length <= RAM_BYTES && address - RAM_BASE <= RAM_BYTES - length;
    }
    uint8_t* bytes(uint32_t address) { return ram + (address - RAM_BASE); }

    // Addresses outside the RAM read as zero: a core may fetch what it never executes.
    template <class Value>
    Value read(uint32_t address) {
        Value value = 0;
        if (holds(address, sizeof value)) memcpy(&value, bytes(address), sizeof value);
        else if (RESET_ADDRESS != RAM_BASE && address - RESET_ADDRESS < sizeof BOOT_ROM) value = BOOT_ROM[(address - RESET_ADDRESS) / 4];
        return value;
    }
    template <class Value>
    void write(uint32_t address, Value value) {
        memcpy(bytes(address), &value, sizeof value);
    }

    bool is_read_only(uint32_t address) const {
        for (const auto& [start, size] : read_only)
            if (address - start < size) return true;
        return false;
    }

    void load(const char* path) {
        FILE* file = fopen(path, "rb");
        if (!file) stop("elf");
        fseek(file, 0, SEEK_END);
        std::vector<uint8_t> image(ftell(file));
        rewind(file);
        if (fread(image.data(), 1, image.size(), file) < sizeof(Elf64_Ehdr)) stop("elf");
        fclose(file);
        if (image[EI_CLASS] == ELFCLASS64) load<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr, Elf64_Sym>(image.data());
        else load<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr, Elf32_Sym>(image.data());
    }

private:
    // For a core that starts elsewhere: lui t0, RAM_BASE; jr t0.
    static constexpr uint32_t BOOT_ROM[] = {RAM_BASE | 0x2b7, 0x00028067};

    uint8_t* ram = static_cast<uint8_t*>(calloc(RAM_BYTES, 1));
    std::vector<std::pair<uint32_t, uint32_t>> read_only;  // the start and size of each such section

    template <class Header, class Segment, class Section, class Symbol>
    void load(const uint8_t* image) {
        const auto& header = *reinterpret_cast<const Header*>(image);
        for (int index = 0; index < header.e_phnum; ++index) {
            const auto& segment = reinterpret_cast<const Segment*>(image + header.e_phoff)[index];
            // A default link puts the ELF headers in front of the first section, below the RAM.
            const uint64_t below = segment.p_paddr < RAM_BASE ? RAM_BASE - segment.p_paddr : 0;
            if (segment.p_type != PT_LOAD || segment.p_filesz <= below) continue;
            if (!holds(segment.p_paddr + below, segment.p_filesz - below)) stop("elf", 0, segment.p_paddr);
            memcpy(bytes(segment.p_paddr + below), image + segment.p_offset + below, segment.p_filesz - below);
        }
        const auto* sections = reinterpret_cast<const Section*>(image + header.e_shoff);
        for (int index = 0; index < header.e_shnum; ++index) {
            if ((sections[index].sh_flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC)
                read_only.emplace_back(sections[index].sh_addr, sections[index].sh_size);
            if (sections[index].sh_type != SHT_SYMTAB) continue;
            const auto* names = reinterpret_cast<const char*>(image + sections[sections[index].sh_link].sh_offset);
            const auto* table = reinterpret_cast<const Symbol*>(image + sections[index].sh_offset);
            for (size_t entry = 0; entry < sections[index].sh_size / sizeof(Symbol); ++entry) {
                const Symbol& symbol = table[entry];
                symbols[names + symbol.st_name] = symbol.st_value;
                if (symbol.st_shndx >= header.e_shnum || !holds(symbol.st_value, symbol.st_size)) continue;
                const bool is_code = sections[symbol.st_shndx].sh_flags & SHF_EXECINSTR;
                definitions.push_back({names + symbol.st_name, uint32_t(symbol.st_value), uint32_t(symbol.st_size), is_code});
            }
        }
    }
};

// Answers a request after `states` cycles of waiting.
struct WaitStates {
    unsigned states = 0, waited = 0;

    bool ready(bool valid) const { return valid && waited == states; }
    void clock(bool valid) { waited = valid && waited < states ? waited + 1 : 0; }
};
