"""Pictures to messages. Data goes in by `frombytes`: assigning an array is far slower."""

from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from glassnet.pictures import Image


def image_message(header: Header, image: Image) -> ImageMessage:
    message = ImageMessage(header=header, height=image.shape[0], width=image.shape[1])
    message.encoding, message.step = "mono8" if image.ndim == 2 else "rgb8", image[0].size
    message.data.frombytes(image.tobytes())
    return message
