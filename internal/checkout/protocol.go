package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Remote posts a request to a repository's git-upload-pack, in version 2 of git's protocol, and returns the answer.
type Remote func(ctx context.Context, request []byte) (io.ReadCloser, error)

// The framing of gitprotocol-common(5), and the first bytes of packets in a packfile section.
const (
	lengthDigits = 4
	flushPacket  = "0000"
	delimPacket  = "0001"
	packBand     = 1
	errorBand    = 3
)

// copyPack takes the pack out of the answer to a fetch, and calls heard for every packet.
func copyPack(pack io.Writer, answer io.Reader, heard func()) error {
	inPack := false
	for packets := bufio.NewReader(answer); ; heard() {
		packet, err := readPacket(packets)
		switch {
		case errors.Is(err, io.EOF) && inPack:
			return nil // git knows whether the pack is whole
		case err != nil:
			return fmt.Errorf("read the server's answer: %w", err)
		case len(packet) == 0:
		case bytes.HasPrefix(packet, []byte("ERR ")), packet[0] == errorBand:
			return fmt.Errorf("the server says %.500q", strings.Trim(strings.TrimPrefix(string(packet), "ERR "), "\x03\n"))
		case !inPack:
			inPack = strings.TrimSuffix(string(packet), "\n") == "packfile"
		case packet[0] == packBand:
			if _, err := pack.Write(packet[1:]); err != nil {
				return err
			}
		}
	}
}

// fetchRequest is the fetch command of gitprotocol-v2(5). It uses none of the command's optional features, so it needs
// no advertisement first, and it says done, so the first answer is the pack.
func fetchRequest(wants, haves []string) []byte {
	request := appendLines(nil, "", "command=fetch", "object-format="+objectFormat(wants[0]))
	request = append(request, delimPacket...)
	request = appendLines(request, "", "thin-pack", "ofs-delta", "no-progress")
	request = appendLines(request, "want ", wants...)
	request = appendLines(request, "have ", haves...)
	return append(appendLines(request, "", "done"), flushPacket...)
}

func appendLines(packets []byte, prefix string, lines ...string) []byte {
	for _, line := range lines {
		line = prefix + line + "\n"
		packets = fmt.Appendf(packets, "%04x%s", lengthDigits+len(line), line)
	}
	return packets
}

// readPacket gives nothing for the packets that only end a section.
func readPacket(r io.Reader) ([]byte, error) {
	var digits [lengthDigits]byte
	if _, err := io.ReadFull(r, digits[:]); err != nil {
		return nil, err
	}
	length, err := strconv.ParseUint(string(digits[:]), 16, 16)
	if err != nil {
		return nil, fmt.Errorf("it is not git's protocol at %q", digits)
	}
	packet := make([]byte, max(length, lengthDigits)-lengthDigits)
	_, err = io.ReadFull(r, packet)
	return packet, err
}
