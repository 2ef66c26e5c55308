package fileset

import (
	"hash/crc32"
	"io"
)

// After the head, a sample has a block for each blockEvery bytes up to maxBlocks, evenly spread. The last ends the file.
const (
	blockSize  = 1 << 10
	blockEvery = 256 << 10
	maxBlocks  = 8
)

// takeSample returns the head of a file, in a buffer of plaintext.HeadSize, and a checksum of some of its first size bytes.
// The error is io.EOF if it has fewer.
func takeSample(file io.ReaderAt, size int64, buffer []byte) (head []byte, sum uint32, err error) {
	head = buffer[:min(size, int64(len(buffer)))]
	rest := size - int64(len(head))
	block, blocks := buffer[:min(rest, blockSize)], min((rest+blockEvery-1)/blockEvery, maxBlocks)
	for i := range blocks {
		if _, err := file.ReadAt(block, size-rest/blocks*i-int64(len(block))); err != nil {
			return nil, 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, block)
	}
	if _, err := file.ReadAt(head, 0); err != nil {
		return nil, 0, err
	}
	return head, crc32.Update(sum, crc32.IEEETable, head), nil
}
