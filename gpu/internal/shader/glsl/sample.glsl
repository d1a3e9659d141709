// A thread for each element of [batch, outputSize..., channels], which samples x[batch, inputSize..., channels].
// The push constants start with count, channels, inputSize and outputSize.
WRITE(1, float, result);
READ(2, float, x);

int channel, image;
ivec3 place;

void locate() {
    image = threadIndex();
    channel = peel(image, channels);
    [[unroll]] for (int axis = 2; axis >= 0; axis--) place[axis] = peel(image, outputSize[axis]);
}

float fetch(int d, int h, int w) { return x[(((image * inputSize[0] + d) * inputSize[1] + h) * inputSize[2] + w) * channels + channel]; }
