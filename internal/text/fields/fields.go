// Package fields joins strings, each after its length. It is for caches: reading copies nothing, and takes next to no time.
package fields

import "encoding/binary"

// Append adds a field to data.
func Append(data []byte, field string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

// Cut returns the first field of data, and what follows it. ok is false if data holds no whole field.
func Cut(data string) (field, rest string, ok bool) {
	size, n := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	if n <= 0 || size > uint64(len(data)-n) {
		return "", "", false
	}
	return data[n : n+int(size)], data[n+int(size):], true
}
